"""Commons Harvest and Clean Up, by the rules and layouts of Melting Pot (Leibo et al. 2021, Agapiou et al. 2022)."""
