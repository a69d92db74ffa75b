# Every stage on tiny models, with no download. It learns nothing worth keeping.
world: crafter
collect: {episodes: 12, max_steps: 100}
data: {span: 32, validation: 0.3}
chunk: {window: 16, end_early: true}
encoder:
  vision: {patch: 7, channels: 8, blocks: 0}
  width: 32
decoder:
  vision: {patch: 7, channels: 8, blocks: 1}
  width: 32
  senses: true
tokenizer: {steps: 20, batch_size: 4, lr: 3.0e-3}
dagger:
  rounds: 1
  episodes: 4
  train: {steps: 4, batch_size: 4}
lm: {base: tiny-smolvlm, rank: 4}
vla: {steps: 8, batch_size: 4, lr: 3.0e-3}
eval: {suites: [atomic], episodes: 1}
