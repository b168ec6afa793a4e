from evalign.cli.main import main

main()
