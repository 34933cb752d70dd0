"""Where the checkout, the build and the unpacked servers are."""
import os
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("DUTPROF_BUILD", ROOT / "build/dev"))
TOOLS = Path(os.environ.get("DUTPROF_TOOLS", ROOT / ".tools"))
DUTPROF = BUILD / "dutprof"
SANITIZED = bool(os.environ.get("DUTPROF_SANITIZED"))
