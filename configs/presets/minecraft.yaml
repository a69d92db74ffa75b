# Contractor recordings on one GPU; see docs/minecraft.md. A starting point that has not been tuned.
world: minecraft
data:
  span: 256  # two chunks, so that the decoder learns to take a new code with its memory full
  drop_idle: true
encoder:
  vision: {patch: 8, channels: 64, blocks: 1}
  width: 512
  layers: 4
decoder:
  kind: vpt
  width: 1024  # VPT 1x from scratch, unless decoder.vpt_model and decoder.vpt_weights are given
tokenizer:
  steps: 40000
  batch_size: 16
  accumulation: 8
  lr: 1.0e-4
  weight_decay: 0.001
  save_every: 1000
  validate_every: 1000
vla: {steps: 20000, batch_size: 32, lr: 3.0e-4, save_every: 1000, validate_every: 1000}
