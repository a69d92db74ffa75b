"""Making the decoder that the settings ask for."""

from collections.abc import Mapping

from torch import Tensor

from omnijarvis.configs.models import DecoderSettings
from omnijarvis.decoder_policy.policy import Policy
from omnijarvis.decoder_policy.recurrent import RecurrentPolicy
from omnijarvis.worlds.world import WorldSpec


def build_decoder(
    settings: DecoderSettings,
    spec: WorldSpec,
    code_size: int,
    saved: Mapping[str, Tensor] | None = None,
) -> Policy:
    """A decoder to train or, given `saved` weights, one that is ready to load them."""
    if settings.kind == "vpt":
        from omnijarvis.decoder_policy.vpt import VptPolicy

        return VptPolicy.build(settings, spec, code_size, saved)
    return RecurrentPolicy(settings, spec, code_size)
