"""Everything that depends on where a file is located: settings, stored state and outputs."""
