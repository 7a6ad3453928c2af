"""One model of a game on a screen: learned laws and rules, and the simulator that runs them."""
