# yaml-language-server: $schema=../schema.json
# The time until an insulating fluid broke down, at 30 and at 34 kV, from Meeker and Escobar's
# Statistical Methods for Reliability Data. No time is censored. The table is part of `ifluid` in
# R's survival package 3.5-3 (Terry Therneau; LGPL 2 or later).
title: Lifetimes of an insulating fluid
datasets:
  insulation:
    path: insulation.csv
    units: specimens
    outcome: {column: voltage, positive: 30} # Cases: the sample with longer expected lifetimes.
    scores:
      - {column: time, label: Time to breakdown}
