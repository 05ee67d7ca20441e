// In an export, the page's requests go to a worker. The export defines WORKER before this.

const worker = new Worker(URL.createObjectURL(new Blob([WORKER], { type: "text/javascript" })));

export const call = (name, fields = {}) =>
  new Promise((resolve, reject) => {
    const { port1, port2 } = new MessageChannel();
    port1.onmessage = ({ data }) => (data.error ? reject(new Error(data.error)) : resolve(data.content));
    worker.postMessage({ name, fields }, [port2]);
  });
