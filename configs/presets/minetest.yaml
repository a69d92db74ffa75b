# The recipe of the shipped `minetest` agent.
world: minetest
collect: {episodes: 240, max_steps: 400, noise: 0.004}  # a random key undoes seconds of digging
data: {span: 12, shake: 2, balance: 0.5, validation: 0.04}
chunk: {window: 64, end_early: true}
encoder:
  vision: {patch: 16, channels: 16, blocks: 0}
decoder:
  vision: {patch: 8, channels: 32, blocks: 2, pointers: 16}
  width: 192
  senses: true
  previous_dropout: 0.6
  carry_on: true  # a log takes longer than a window, and letting go starts it over
  temperature: 0.5
tokenizer: {steps: 300, batch_size: 16, optimizer: muon, lr: 4.0e-3, weight_decay: 0.03}
dagger:
  rehearse: true
  rounds: 7
  episodes: 90
  own_codes: 0.05
  train:
    {steps: 1300, batch_size: 32, optimizer: muon, lr: 4.0e-3, weight_decay: 0.05, validate_every: 1300}
sequence: {ask_back: 0, talk: 0.05, openings: 0.15}
vla: {steps: 260, batch_size: 8, lr: 1.0e-3, save_every: 100}
eval: {suites: [atomic, programmatic], episodes: 20}
