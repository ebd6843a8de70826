# yaml-language-server: $schema=../schema.json
# Three blood markers of a binary outcome. The 160 patients are simulated: none is real.
title: Markers of sepsis (simulated data)

datasets:
  markers:
    label: Simulated ward
    path: markers.csv
    outcome: {column: status, positive: sepsis}
    scores:
      - {column: crp, label: CRP}
      - {column: procalcitonin, label: Procalcitonin}
      - {column: albumin, label: Albumin, direction: lower}
