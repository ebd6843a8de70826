"""Shared numpydoc parameter entries for ``rocdist.theory``."""

from rocdist.docstrings import make_docstring_decorator, parse_parameter_entries

_PARAMETER_ENTRIES = """\
X : distribution
    A continuous distribution from scipy.stats, or a ``Distribution``. Its CDF is F and its density
    is f. In a ROC curve, it is the distribution of the control scores.
Y : distribution
    A second distribution, with CDF G. In a ROC curve, it is the distribution of the case scores.
X1, Y1, X2, Y2 : distribution
    The scores of the controls (X) and of the cases (Y), for a first and a second marker.
q : Distortion or callable
    A distortion, or a continuous non-decreasing function with q(0) = 0 and q(1) = 1.
q1, q2 : Distortion or callable
    The distortions of F and of G.
which : {"V", "S", "W", "T"}
    V = F(Y), S = 1 - F(Y), W = G(X) or T = 1 - G(X).
count : int
    The number of iterates.
u : float or array_like
    Points in [0, 1]. For a ROC curve, these are false positive rates.
t : float or array_like
    Values of the variable.
p : float or array_like
    Probabilities in [0, 1].
ax : matplotlib.axes.Axes, optional
    The axes to plot on. The default is the current axes.
**style
    Keyword arguments for Matplotlib's ``plot``, such as ``color`` and ``label``."""

documented = make_docstring_decorator(parse_parameter_entries(_PARAMETER_ENTRIES))
