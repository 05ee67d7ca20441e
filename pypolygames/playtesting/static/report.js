// Steps through the games and the puzzles. A board's elements are markup in which all names have been escaped.
for (const data of document.querySelectorAll("figure script")) {
  const { elements, frames } = JSON.parse(data.textContent);
  const figure = data.closest("figure");
  const slider = figure.querySelector("input");
  const show = () => {
    const [ply, caption, places] = frames[slider.valueAsNumber];
    const cursor = figure.querySelector("[data-step]");
    figure.querySelector(".board").innerHTML = places.map((place) => elements[place]).join("");
    figure.querySelector("output").textContent = caption;
    cursor?.setAttribute("transform", `translate(${ply * cursor.dataset.step})`);
  };
  slider.addEventListener("input", show);
  for (const button of figure.querySelectorAll("button")) {
    button.addEventListener("click", () => {
      slider.valueAsNumber += Number(button.dataset.by);
      show();
    });
  }
  show();
}
