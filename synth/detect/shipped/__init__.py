"""The detector that `thermal` names, and its model card."""
