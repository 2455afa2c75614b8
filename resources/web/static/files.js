// A draft's attachments. They are too large for localStorage, so they wait in a cache of their own.

const LONGEST_SIDE = 2048; // models read no more, and a camera's photo is many times their limit in bytes
const AS_IT_IS = ["image/png", "image/jpeg", "image/gif", "image/webp"];

const place = (draft) => `/draft/${encodeURIComponent(draft)}`;

export async function filesOf(draft) {
  const kept = await (await caches.open("drafts")).match(place(draft));
  return kept ? kept.json() : [];
}

export async function keepFiles(draft, files) {
  const cache = await caches.open("drafts");
  await (files.length ? cache.put(place(draft), new Response(JSON.stringify(files))) : cache.delete(place(draft)));
}

export async function toUpload(file) {
  const small = file.type.startsWith("image/") ? await shrunk(file).catch(() => file) : file;
  const address = await new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result);
    reader.onerror = () => reject(reader.error);
    reader.readAsDataURL(small);
  });
  return { name: small.name, media_type: small.type || "text/plain", data: address.split(",")[1] ?? "" };
}

async function shrunk(file) {
  const picture = await createImageBitmap(file);
  const scale = Math.min(1, LONGEST_SIDE / Math.max(picture.width, picture.height));
  if (scale === 1 && AS_IT_IS.includes(file.type)) return file;
  const canvas = document.createElement("canvas");
  canvas.width = Math.round(picture.width * scale);
  canvas.height = Math.round(picture.height * scale);
  const context = canvas.getContext("2d");
  context.fillStyle = "white"; // JPEG has no transparency
  context.fillRect(0, 0, canvas.width, canvas.height);
  context.drawImage(picture, 0, 0, canvas.width, canvas.height);
  const jpeg = await new Promise((resolve) => canvas.toBlob(resolve, "image/jpeg", 0.88));
  return new File([jpeg], file.name.replace(/(\.\w+)?$/, ".jpg"), { type: "image/jpeg" });
}

export async function showFiles(form) {
  const files = await filesOf(form.dataset.draft);
  const chips = files.map((file, index) => {
    const chip = document.createElement("button");
    chip.type = "button";
    chip.textContent = file.name;
    chip.ariaLabel = form.dataset.remove.replace("%", () => file.name);
    chip.onclick = async () => {
      await keepFiles(form.dataset.draft, files.filter((_, other) => other !== index));
      showFiles(form);
    };
    return chip;
  });
  form.querySelector(".files").replaceChildren(...chips);
}

export async function attach(form, chosen) {
  const uploads = await Promise.all(chosen.map(toUpload));
  await keepFiles(form.dataset.draft, [...(await filesOf(form.dataset.draft)), ...uploads]);
  await showFiles(form);
}
