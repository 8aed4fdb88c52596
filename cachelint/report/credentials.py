"""Stars out what looks like a credential. A line keeps its length, so columns hold."""

import re

# In each alternative of these patterns, the group is the part to hide. What precedes it tells which key it was.

_KNOWN_BY_SHAPE = r"""(?ax)
    (?:(?<![A-Za-z0-9])|(?<=\\[nrt]))  # the letter of an escape is no part of the word after it
    (?:
        (?:sk|pk|rk|gsk|xai|hf|pplx|nvapi|r8|tvly|glpat|gh[pousr]|github_pat|xox[a-z]|xapp|whsec)[-_]
        ((?=[\w-]{0,200}[A-Z0-9])[\w-]{16,}|(?<=sk-)[\w-]{8,})
      | (?:AKIA|ASIA|AIza|ya29\.|\d{8,10}:AA)([\w-]{16,})
      | eyJ([\w-]{8,}\.[\w.-]{8,})
      | (?:[Bb]earer|Token)\ ((?=[\w.~+/-]{0,200}\d)[\w.~+/-]{12,})
      | ((?=(?:[a-z0-9+/]{0,6}[A-Z]){8})(?=[A-Za-z+/]{0,60}\d)[A-Za-z0-9+/]{40,})  # base64
      | ((?=(?:[A-Za-z]{0,40}\d){3})(?=\d{0,40}[A-Za-z])[A-Za-z0-9]{32,})
    )
  | BEGIN\ [A-Z\ ]{0,20}PRIVATE\ KEY(?:\ BLOCK)?-----(.+?)(?=-----END|$)
  | ://[^/\s:@]{0,100}:(?!\d+/)([^\s{}"']{1,200})@
  | (?:hooks\.slack\.com/services|/api/webhooks)/([\w/-]{16,})
"""

_PASSWORDS = (
    r"pass(?:w(?:or)?[dt]|phrase)|_pass\b|pwd|contraseña|senha|mot_de_passe"
    r"|пароль|Пароль|密码|密碼|口令|パスワード|비밀번호"
)
_SECRETS = rf"secret|token|credentials?|cookie|密钥|秘钥|密鑰|令牌|トークン|токен|Токен|{_PASSWORDS}"
_NAME = rf"(?i:(?:api|access|secret|private|account)[_-]?key|{_SECRETS})"
# After a name: the end of its quotes or subscript, perhaps a type, and the sign.
_IS_GIVEN = r"""\\?["']?\]?(?::\ ?[\w.|\[\]\ ]{1,30}(?==))?[\ \t]{0,40}(?:==?|:|\uff1a)[\ \t]{0,40}"""
_QUOTE = r"""(?:SecretStr\()?[bfru]{0,2}\\?["'](?:["']{2})?"""
_QUOTED = r"""[^\s"'{}\\]"""
_UNQUOTED = r"[\w+/~!@\#$%^-]"

_KNOWN_BY_NAME = rf"""(?ax)
    (?i:authorization)[\\"':\ =]{{1,6}}Basic\ ([\w+/=]{{8,}})
  | auth\ ?=\ ?\w{{0,20}}\([^,()]{{1,60}},\ ?{_QUOTE}([^"'\\]+)
  | (?:KEY|SECRET|TOKEN|PASSWORD)["'](?:,\ ?(?:default=)?|\)\ or\ )  # the default of a variable
    {_QUOTE}(?![A-Z_]+["'])({_QUOTED}{{4,}})
  | [?&;]\w{{0,20}}(?:{_NAME}|sig|signature)=([^\s&;"'{{}}]{{4,}})  # in an address or a connection string
  | {_NAME}(?:
        {_IS_GIVEN}(?:
            # A literal to fall back on. What stands ahead of it goes too, since that may hold another.
            ((?:[^,()]|\([^()]{{0,100}}\)){{1,120}}\ (?:or|else)\ {_QUOTE}{_QUOTED}{{4,}})
          | [\w.]{{1,60}}\([^,()]{{1,60}},\ ?(?:default=)?{_QUOTE}({_QUOTED}{{4,}})
        )
      | \ or\ {_QUOTE}({_QUOTED}{{4,}})
    )
  | (?i:{_PASSWORDS}){_IS_GIVEN}{_QUOTE}(?![\ ,)\]])([^"'{{}}\\]{{4,}})
  | {_NAME}(?:
        {_IS_GIVEN}{_QUOTE}({_QUOTED}{{8,}})
        # Without quotes it may be a variable or a word, so it needs a digit, and must not be called or indexed.
      | (?:{_IS_GIVEN}|(?:\ is:?\ |是\ ?|为\ ?)["']?)(?={_UNQUOTED}{{0,200}}\d)({_UNQUOTED}{{7,}}+)(?![(\[])
    )
    # Most things that are called a key are no secret, so its value must look drawn at random.
  | (?i:key){_IS_GIVEN}(?:{_QUOTE})?(?=[A-Za-z]{{0,40}}\d)([A-Za-z0-9]{{12}}{_UNQUOTED}*+)(?![(\[])
"""
# The pattern above is slow to compile, and few lines can match it.
_MAY_NAME_ONE = rf"""(?ai)(?:key|auth(?:orization)?|sig|signature|{_SECRETS})(?:\s*[\\"'\]=:\uff1a是为]| is| or )"""


def without_credentials(line: str) -> str:
    line = re.sub(_KNOWN_BY_SHAPE, masked, line)
    return re.sub(_KNOWN_BY_NAME, masked, line) if re.search(_MAY_NAME_ONE, line) else line


def masked(match: re.Match[str]) -> str:
    """The match, with its last group starred out."""
    start, end = match.span(match.lastindex or 0)
    return match.string[match.start() : start] + "*" * (end - start) + match.string[end : match.end()]
