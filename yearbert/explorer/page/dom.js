// Builders of generic elements.

/** Create an element. String children become text nodes, and are never parsed as HTML. */
export function createElement(tagName, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tagName), properties);
  element.append(...children.flat(Infinity).filter((child) => child != null));
  return element;
}

export function createCaption(text) {
  return createElement("p", { className: "muted" }, text);
}

export function createErrorMessage(text) {
  return createElement("p", { className: "error", role: "alert" }, text);
}

/** Create a form that calls `handleSubmit(form)` instead of loading a page. */
export function createForm(handleSubmit, ...children) {
  const form = createElement("form", {}, children);
  form.onsubmit = (event) => {
    event.preventDefault();
    handleSubmit(form);
  };
  return form;
}

/** Create a table that scrolls horizontally. Each value is a string or an element. */
export function createTable(headers, rows) {
  const createRow = (tagName, values) =>
    createElement("tr", {}, values.map((value) => createElement(tagName, {}, value)));
  const bodyRows = rows.map((values) => createRow("td", values));
  const table = createElement("table", {}, createRow("th", headers), bodyRows);
  return createElement("div", { className: "table-container", tabIndex: 0 }, table);
}
