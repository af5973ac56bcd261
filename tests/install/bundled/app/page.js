"use client";

import { useEffect, useState } from "react";
import { ask } from "../src/ask.js";

export default function Page() {
  const [text, setText] = useState("");
  useEffect(() => void ask().then(setText), []);
  return <p>{text}</p>;
}
