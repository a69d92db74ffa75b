# A tokenizer that learns from frames and actions alone. Instructions only grade the read-back.
extends: crafter
world: benchmarks/studies/six_behaviours.py:world
collect: {episodes: 1500}
data: {span: 128, validation: 0.2}
chunk: {window: 128, end_early: false}
decoder:
  vision: {channels: 16, blocks: 1}
  width: 128
  senses: false
loss: {events: 0, intent: 0, actions: 1}
tokenizer: {steps: 400, batch_size: 16}
