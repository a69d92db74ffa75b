# A small world of your own with short tasks, on a CPU; see docs/your-own-world.md.
# Add world=module:factory, --data DATASET or both.
collect: {episodes: 2000, max_steps: 200}
data: {span: 16}
chunk: {window: 16, end_early: true}
encoder:
  vision: {patch: 8, channels: 16, blocks: 0}
  width: 64
decoder:
  vision: {patch: 8, channels: 24, blocks: 2}
  width: 128
  temperature: 0.7
tokenizer: {steps: 1000, batch_size: 32, optimizer: muon, lr: 4.0e-3, weight_decay: 0.01}
sequence: {thought: false, ask_back: 0, talk: 0}
vla: {steps: 100, batch_size: 8, lr: 6.0e-4}
eval: {suites: [atomic], episodes: 50}
