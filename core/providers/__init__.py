"""Whatever answers an agent's messages, behind one small protocol."""
