// A map whose markers can be clicked.
export default function ({ parentElement, data, setTriggerValue }) {
  const map = CanvasMap.in(parentElement);
  map.onClick = (shape) => {
    const picked = data.takesPicks && shape?.id !== undefined;
    if (picked) setTriggerValue("picked", shape.id);
    return picked;
  };
  return map.show(data);
}
