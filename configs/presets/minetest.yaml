# The recipe of the shipped `minetest` agent.
world: minetest
collect: {episodes: 280, max_steps: 450, noise: 0.004}  # a random key undoes seconds of digging
data: {span: 64, balance: 0.5, validation: 0.04}
chunk: {window: 64, end_early: true}
encoder:
  vision: {patch: 16, channels: 16, blocks: 0}
decoder:
  vision: {patch: 8, channels: 32, blocks: 2}
  width: 192
  senses: true
  temperature: 0.6
tokenizer: {steps: 700, batch_size: 12, optimizer: muon, lr: 4.0e-3, weight_decay: 0.03}
dagger:
  rounds: 4
  episodes: 150
  own_codes: 0.1
  train:
    {steps: 600, batch_size: 12, optimizer: muon, lr: 3.0e-3, weight_decay: 0.1, validate_every: 600}
sequence: {ask_back: 0, talk: 0.05, openings: 0.15}
vla: {steps: 350, batch_size: 8, lr: 1.0e-3, save_every: 100, validate_every: 350}
eval: {suites: [atomic, programmatic], episodes: 20}
