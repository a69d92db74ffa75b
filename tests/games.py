import os

import pytest

from omnijarvis.worlds.minetest import install

needs_minetest = pytest.mark.skipif(
    not install.BINARY.exists() and not os.environ.get("CI"), reason="run launch/minetest.sh"
)
