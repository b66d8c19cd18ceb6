"""What each kind of labelled file yields, before it is checked."""

import re
from dataclasses import dataclass

from ecannotate.records import Site

# UniProt's keywords for the seven classes, a GO function, or a catalytic-activity comment.
_CATALYTIC = re.compile(
    r"\b(oxidoreductase|transferase|hydrolase|lyase|isomerase|ligase|translocase)\b(?! inhibitor)"
    r"|ase activity|catalytic activity",
    re.IGNORECASE,
)


@dataclass(frozen=True, slots=True)
class Entry:
    place: str
    """Where it is in the file, for messages."""
    id: str = ""
    sequence: str = ""
    numbers: str = ""
    sites: tuple[Site, ...] = ()
    annotation: str = ""
    """Keywords, GO functions and comment topics."""
    cluster: str = ""
    split: str = ""
    shippable: bool = True
    problem: str = ""

    def looks_catalytic(self) -> bool:
        has_active_site = any(site.kind == "active" for site in self.sites)
        return has_active_site or bool(_CATALYTIC.search(self.annotation))
