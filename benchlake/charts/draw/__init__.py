"""Each chart, defined once for the page and for export: frames in, Altair or Matplotlib out."""
