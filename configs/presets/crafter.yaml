# The recipe of the shipped `crafter` agent.
world: crafter
collect: {episodes: 1200, max_steps: 1500}
data: {span: 64, balance: 0.5}
chunk: {window: 48, end_early: true}
encoder:
  vision: {patch: 7, channels: 16, blocks: 0}
decoder:
  vision: {patch: 7, channels: 32, blocks: 3}
  width: 256
  senses: true
  temperature: 0.7
tokenizer: {steps: 3000, batch_size: 16, lr: 2.0e-3, weight_decay: 0.01}
dagger:
  rounds: 6
  episodes: 400
  train: {steps: 2000, batch_size: 16, lr: 1.5e-3, weight_decay: 0.01, validate_every: 1000}
vla: {steps: 2000, batch_size: 8, lr: 6.0e-4, save_every: 100}
eval: {suites: [atomic, programmatic, crafter], episodes: 50}
