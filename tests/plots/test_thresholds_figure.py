from wordkin.models.classifier.thresholds import precision_recall_curve
from wordkin.plots.thresholds import thresholds_figure


def test_the_lines_are_the_curves_figures():
    curve = precision_recall_curve([0.75, 0.5, 0.5, 0.25], [True, True, False, False], true_count=4)
    left, right = thresholds_figure("oak", curve, texts=8, chosen=curve.at_threshold(0.4)).axes
    drawn = {line.get_label(): line for line in left.lines}
    assert drawn["precision"].get_xdata().tolist() == [0.75, 0.5, 0.25, 0]
    assert drawn["precision"].get_ydata().tolist() == [1, 2 / 3, 0.5, 0.5]
    assert drawn["recall"].get_ydata().tolist() == [0.25, 0.5, 0.5, 0.5]
    assert drawn["share kept"].get_ydata().tolist() == [1 / 8, 3 / 8, 0.5, 0.5]
    assert drawn["threshold 0.4"].get_xdata() == [0.4, 0.4]
    assert right.lines[1].get_xydata().tolist() == [[0.5, 2 / 3]]
