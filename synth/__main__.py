"""`python -m synth` is the `synth` command."""

from synth.cli.main import main

if __name__ == "__main__":
    main()
