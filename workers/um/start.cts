// The UM thread's entry point. It runs the build's bundle of `main.ts` from bytecode that the build also made, which
// spares parsing and compiling over a megabyte of source. Any other version of V8 rejects the bytecode and reads the source.
import fs = require('node:fs');
import path = require('node:path');
import url = require('node:url');
import vm = require('node:vm');

const filename = path.join(__dirname, 'bundle.js');
const cachedData = fs.readFileSync(path.join(__dirname, 'bundle.bytecode'));
const script = new vm.Script(fs.readFileSync(filename, 'utf8'), { filename, cachedData });
script.runInThisContext()(require, url.pathToFileURL(filename).href);
