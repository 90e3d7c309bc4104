"""Print the oldest release that pyproject.toml allows of each core dependency, for pip."""

import re
import sys
import tomllib
from pathlib import Path

project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())["project"]
for requirement in project["dependencies"]:
    if bound := re.match(r"([\w-]+)>=([\d.]+)", requirement):
        print(f"{bound[1]}=={bound[2]}")
    elif ";" not in requirement:  # a further limit for one platform needs none
        sys.exit(f"give {requirement} a lower bound")
