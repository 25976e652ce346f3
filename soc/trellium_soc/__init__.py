"""The core inside a LiteX SoC: integration, firmware builds, simulation and synthesis."""

import warnings

# LiteX has regular expressions that are not raw strings.
warnings.filterwarnings("ignore", ".*invalid escape sequence", SyntaxWarning)
