"""Int8 stand-ins for the heavy models of a Stanza pipeline, and the proof that they agree."""
