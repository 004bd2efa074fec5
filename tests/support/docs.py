import re

from tests.support.deployments import ROOT


def code_blocks(page, language):
    """A doc page's blocks in one language, as one program."""
    return "\n".join(re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL))
