// The loss curve, drawn by Plotly.

const style = getComputedStyle(document.documentElement);
const colour = (name) => style.getPropertyValue(`--${name}`).trim();

// Plotly's own bar has a button that sends the chart to its makers' cloud.
const CONFIG = { displayModeBar: false, showTips: false, typesetMath: false };
const title = (text) => ({ text, standoff: 8, font: { size: 13, color: colour("quiet") } });

export function drawLoss(frame, losses) {
  const axis = { gridcolor: colour("line"), zeroline: false, fixedrange: true, automargin: true };
  const trace = {
    type: "scatter", mode: losses.length > 50 ? "lines" : "lines+markers",
    x: losses.map((_, at) => at + 1), y: losses,
    line: { color: colour("accent") }, hovertemplate: "epoch %{x}: %{y:.4f}<extra></extra>",
  };
  const layout = {
    width: frame.clientWidth, height: frame.clientHeight, margin: { l: 0, r: 4, t: 4, b: 0 },
    font: { family: style.fontFamily, size: 13, color: colour("text") },
    hoverlabel: { bgcolor: colour("text"), bordercolor: colour("text"), font: { color: colour("card") } },
    paper_bgcolor: colour("card"), plot_bgcolor: colour("card"),
    dragmode: false, // so that a swipe scrolls the page
    xaxis: { ...axis, title: title("Epoch"), showgrid: false, dtick: Math.ceil(losses.length / 10) },
    yaxis: { ...axis, title: title("Loss"), nticks: 5, ticks: "outside", tickcolor: colour("card") },
  };
  Plotly.react(frame, [trace], layout, CONFIG);
}
