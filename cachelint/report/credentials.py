"""Stars out what looks like a credential. A line keeps its length, so columns hold."""

import re

_NAME = r"(?i:(?:api|access|secret|private|account)[_-]?key|secret|token|credentials?|pass(?:w(?:or)?d|phrase)|pwd)"
# After a name: the end of its quotes or subscript, perhaps a type, and the sign.
_IS_GIVEN = r"""\\?["']?\]?(?::\ ?[\w.|\[\]\ ]{1,30}(?==))?[\ \t]{0,40}(?:==?|:)[\ \t]{0,40}"""
_QUOTE = r"""(?:SecretStr\()?[bfru]{0,2}\\?["'](?:["']{2})?"""
_UNQUOTED = r"[\w+/~!@\#$%^-]"

# In each alternative, the group is the part to hide. What precedes it tells the reader which key it was.
_CREDENTIAL = re.compile(
    rf"""
    (?:(?<![A-Za-z0-9])|(?<=\\[nrt]))  # the letter of an escape is no part of the word after it
    (?:
        (?:sk|pk|rk|gsk|xai|hf|pplx|nvapi|r8|tvly|glpat|gh[pousr]|github_pat|xox[a-z]|xapp|whsec)[-_]
        ((?=[\w-]{{0,200}}[A-Z0-9])[\w-]{{16,}}|(?<=sk-)[\w-]{{8,}})
      | (?:AKIA|ASIA|AIza|ya29\.|\d{{8,10}}:AA)([\w-]{{16,}})
      | eyJ([\w-]{{8,}}\.[\w.-]{{8,}})
      | (?:[Bb]earer|Token)\ ((?=[\w.~+/-]{{0,200}}\d)[\w.~+/-]{{12,}})
      | ((?=(?:[a-z0-9+/]{{0,6}}[A-Z]){{8}})(?=[A-Za-z+/]{{0,60}}\d)[A-Za-z0-9+/]{{40,}})  # base64
      | ((?=(?:[A-Za-z]{{0,40}}\d){{3}})(?=\d{{0,40}}[A-Za-z])[A-Za-z0-9]{{32,}})
    )
  | PRIVATE\ KEY-----((?:[\w+/=\ ]|\\[nr])+)
  | (?i:authorization)[\\"':\ =]{{1,6}}Basic\ ([\w+/=]{{8,}})
  | auth\ ?=\ ?\w{{0,20}}\([^,()]{{1,60}},\ ?{_QUOTE}([^"'\\]+)
  | ://[^/\s:@]{{0,100}}:(?!\d+/)([^\s{{}}"']{{1,200}})@
  | (?:hooks\.slack\.com/services|/api/webhooks)/([\w/-]{{16,}})
  | (?:KEY|SECRET|TOKEN|PASSWORD)["'](?:,\ ?(?:default=)?|\)\ or\ )  # the default of a variable
    {_QUOTE}(?![A-Z_]+["'])([^\s"'\\]{{4,}})
  | (?i:pass(?:w(?:or)?d|phrase)|pwd){_IS_GIVEN}{_QUOTE}(?![\ ,)\]])([^"'{{}}\\]{{4,}})
  | {_NAME}{_IS_GIVEN}{_QUOTE}([^\s"'{{}}\\]{{8,}})
    # Without quotes it may be a variable or a word, so it needs a digit, and must not be called or indexed.
  | {_NAME}(?:{_IS_GIVEN}|\ is:?\ ["']?)(?={_UNQUOTED}{{0,200}}\d)({_UNQUOTED}{{7,}}+)(?![(\[])
    # Most things that are called a key are no secret, so its value must look drawn at random.
  | (?i:key){_IS_GIVEN}(?:{_QUOTE})?(?=[A-Za-z]{{0,40}}\d)([A-Za-z0-9]{{12}}{_UNQUOTED}*+)(?![(\[])
    """,
    re.ASCII | re.VERBOSE,
)


def without_credentials(line: str) -> str:
    return _CREDENTIAL.sub(masked, line)


def masked(match: re.Match[str]) -> str:
    """The match, with its last group starred out."""
    start, end = match.span(match.lastindex or 0)
    return match.string[match.start() : start] + "*" * (end - start) + match.string[end : match.end()]
