"""Messages name the command line's options as remedies. Here, those are fields of a form."""

import re

_REMEDIES = {
    r"In a --config file, write .*": "Fill it in.",
    r"Give the model a name and prices under models: in evalign\.yaml": (
        "Enter its prices on the Models page"
    ),
    r"Name the variable that holds this server's key with --api-key-env\.": (
        "Enter its key on the Models page."
    ),
    r"Remove it, and name the key's variable with --api-key-env": "Remove it, and use “API key”",
    r"Give it a `model` in --config, or use --model.*": "Choose another model.",
    r"Set (\w+_API_KEY)\.": r"Enter it on the Models page, or set \1.",
    r"(?:pass )?--base-url": "“Address”",
    r" The cap is for one run; --max-cost changes it\.": "",
    r"--max-cost": "the cost cap",
    r"--encoding": "“Encoding”",
    r"--header-row": "“Header row”",
    r"--sheet": "“Sheet”",
    r"Name more columns with --key so that each row is unique.*": "Pair rows by another column.",
    r"use --key ([^;]+); to pair them as they are, name that column with --key": (
        r"pair them by '\1'; to pair them as they are, choose that column in “Pair rows by”"
    ),
    r"use --key (.+)\.$": r"pair them by '\1'.",
    r"--key": "“Pair rows by”",
    r"; --lower-is-better turns that round": "",
    r"(?:with |pass |use )?--map \S+": "under “Variables”",
}


def in_studio_words(message: str) -> str:
    for option, field in _REMEDIES.items():
        message = re.sub(option, field, message)
    return message
