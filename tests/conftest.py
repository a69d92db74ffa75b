import pytest

from omnijarvis.configs.settings import load_settings


@pytest.fixture(scope="session")
def smoke_agent(tmp_path_factory):
    """The folder of a finished `pipeline smoke`, with its dataset in data/. Only read it."""
    from omnijarvis.pipeline import run_pipeline

    folder = tmp_path_factory.mktemp("smoke") / "an agent 에이전트"
    run_pipeline(load_settings("smoke"), folder)
    return folder
