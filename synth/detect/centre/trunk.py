"""The trunk's name in timm and on the Hugging Face hub. Its weights are Apache-2.0."""

TRUNK = "mobilenetv4_conv_small.e2400_r224_in1k"
