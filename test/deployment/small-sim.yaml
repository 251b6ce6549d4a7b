# The simulator prints its outputs, and draws a picture that costs little.
services:
  sim:
    environment:
      REINS_JSON: "1"
      REINS_PICTURE: 160x90@15
