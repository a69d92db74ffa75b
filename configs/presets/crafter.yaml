# The recipe of the shipped `crafter` agent.
world: crafter
collect: {episodes: 2000, max_steps: 1500}
data: {span: 64, balance: 0.5}
chunk: {window: 48, end_early: true}
encoder:
  vision: {patch: 7, channels: 16, blocks: 0}
decoder:
  vision: {patch: 7, channels: 32, blocks: 5}
  width: 256
  senses: true
  temperature: 0.7
tokenizer: {steps: 2000, batch_size: 16, optimizer: muon, lr: 4.0e-3, weight_decay: 0.03}
dagger:
  rounds: 5
  episodes: 700
  own_codes: 0.15
  train:
    {steps: 1500, batch_size: 16, optimizer: muon, lr: 2.5e-3, weight_decay: 0.03, validate_every: 1500}
vla: {steps: 2400, batch_size: 8, lr: 8.0e-4, save_every: 100, validate_every: 300}
eval: {suites: [atomic, programmatic, crafter], episodes: 50}
