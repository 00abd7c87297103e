import { S3Client } from '@aws-sdk/client-s3';
import { createArchiveHandler } from '../../lambda/entry/stream/archive-handler.ts';
import { STREAM_CLIENT } from '../../lambda/entry/stream/handler.ts';
import { s3Writer } from '../../lambda/runtime/s3-objects.ts';
import { powertoolsTelemetry } from '../../lambda/runtime/telemetry.ts';
import { required } from '../../lambda/runtime/variables.ts';

export default () =>
  createArchiveHandler(
    s3Writer(new S3Client(STREAM_CLIENT), required('ONCEGATE_ARCHIVE_BUCKET')),
    powertoolsTelemetry(required('ONCEGATE_SERVICE')),
  );
