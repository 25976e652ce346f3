"""Control: the registers, the sequencer and its scoreboard."""
