"""The phrase, word and morpheme model that FLEx, ELAN, Toolbox, gb4e and spreadsheets share."""
