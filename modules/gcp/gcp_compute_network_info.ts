import { defineInfoModule } from '../../src/families/gcp/info-module.js'

export default defineInfoModule('network', 'List Compute Engine networks')
