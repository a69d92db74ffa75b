import json

from omnijarvis.commands import doctor
from omnijarvis.worlds import registry


def test_doctor_gives_the_cure_for_each_lack(monkeypatch, tmp_path, capsys):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setenv("OMNIJARVIS_MINERL_PYTHON", str(tmp_path / "python"))
    monkeypatch.setitem(registry.BUILT_IN, "broken", "no_such_module:world")
    doctor.command(as_json=True)
    found = json.loads(capsys.readouterr().out)
    for name in ("versions", "devices", "deepspeed", "world crafter"):
        assert found[name]["ok"], found[name]
    cures = {
        "base model": "omnijarvis play",
        "world minerl": "launch/minecraft.sh minerl",
        "world broken": "no_such_module",
    }
    for name, cure in cures.items():
        assert not found[name]["ok"] and cure in found[name]["detail"]
