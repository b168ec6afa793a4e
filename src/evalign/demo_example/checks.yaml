evaluators:
  - use: similarity
    pass: "> 0.7"
  - use: exact_match
  - use: regex
    name: well_formed  # a whole sentence, with no placeholder left in it
    params: {pattern: '^[A-Z][^{}]*[.!?]$'}
