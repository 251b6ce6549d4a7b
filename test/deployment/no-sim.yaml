# The robot is elsewhere.
services:
  sim: { scale: 0 }
