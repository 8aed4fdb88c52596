"""What an edit may need to know beyond the node that it changes."""

from collections.abc import Callable
from typing import NamedTuple

import libcst as cst

from cachelint.model.findings import Edit


class Site(NamedTuple):
    edit: Edit
    api: str  # of the request that the finding belongs to
    module: cst.Module
    parent: cst.CSTNode
    inner: cst.CSTNode | None
    in_f_string: bool
    imported: Callable[[str], cst.Module | None]  # a module of the project, by the name in an import
