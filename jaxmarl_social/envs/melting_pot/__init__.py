"""The dilemmas of Melting Pot (Leibo et al. 2021, Agapiou et al. 2022), under their own names and by its rules."""
