// The UM thread's entry point. It runs the build's bundle of `main.ts` from bytecode that the build also made, which
// spares parsing and compiling over a megabyte of source. Any other build of Node reads the source.
import fs = require('node:fs');
import path = require('node:path');
import url = require('node:url');
import vm = require('node:vm');

const filename = path.join(__dirname, 'bundle.js');
// V8's own check of bytecode does not tell two builds of one version apart.
const bytecode = path.join(__dirname, `${process.version}-${process.platform}-${process.arch}.bytecode`);
const cachedData = fs.existsSync(bytecode) ? fs.readFileSync(bytecode) : undefined;
const script = new vm.Script(fs.readFileSync(filename, 'utf8'), { filename, cachedData });
script.runInThisContext()(require, url.pathToFileURL(filename).href);
