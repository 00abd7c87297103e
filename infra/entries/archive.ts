import { S3Client } from '@aws-sdk/client-s3';
import { createArchiveHandler } from '../../lambda/entry/stream/archive-handler.ts';
import { STREAM_CLIENT } from '../../lambda/entry/stream/handler.ts';
import { required } from '../../lambda/runtime/environment.ts';
import { powertoolsTelemetry } from '../../lambda/runtime/telemetry.ts';

export default () =>
  createArchiveHandler(
    { client: new S3Client(STREAM_CLIENT), bucket: required('ONCEGATE_ARCHIVE_BUCKET') },
    powertoolsTelemetry(required('ONCEGATE_SERVICE')),
  );
