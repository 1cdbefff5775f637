/**
 * The end of a Python script in a machine's user data, once it has the real boot data in `config`. A
 * running cloud-init takes no second config, so this applies our `write_files` and `runcmd` itself. The
 * script must import `base64`, `os` and `subprocess`.
 */
export const APPLY_BOOT_DATA = `for file in config["write_files"]:
    os.makedirs(os.path.dirname(file["path"]), exist_ok=True)
    with open(file["path"], "wb") as out:
        os.fchmod(out.fileno(), int(file["permissions"], 8))
        out.write(base64.b64decode(file["content"]) if "encoding" in file else file["content"].encode())
for step in config["runcmd"]:
    subprocess.run(step, check=True)
`;
