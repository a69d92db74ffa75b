"""An open OmniJARVIS: behaviour tokens, a multimodal LM and a policy decoder."""
